const { Router } = require("express");
const recipes = require("../controllers/recipes");

const router = Router();
router.route("/").get(recipes.list).post(recipes.create);
router.route("/:id").get(recipes.show).put(recipes.update).delete(recipes.remove);

module.exports = router;
