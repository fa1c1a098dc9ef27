const router = require("express").Router();
const accounts = require("../controllers/accounts");
const { signedIn } = require("../middleware/auth");

router.post("/signup", accounts.signup);
router.post("/login", accounts.login);
router.use("/recipes", signedIn, require("./recipes"));
router.use("/staff", require("./staff"));

module.exports = router;
