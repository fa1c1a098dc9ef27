const express = require("express");
const accounts = require("../controllers/accounts");
const { feature } = require("../controllers/recipes");
const { signedIn, allow } = require("../middleware/auth");

const router = express.Router();
router.use(signedIn);
router.post("/recipes/:id/feature", allow("editor", "admin"), feature);
router.put("/users/:id/role", allow("admin"), accounts.setRole);

module.exports = router;
