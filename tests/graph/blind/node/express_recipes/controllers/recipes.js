const wrap = require("../lib/wrap");
const Recipe = require("../models/recipe");

const list = wrap(async (req, res) => {
  res.json(await Recipe.find({ author: req.user.id }).sort("title").limit(50));
});

const create = wrap(async (req, res) => {
  const recipe = new Recipe({ title: req.body.title, steps: req.body.steps, author: req.user.id });
  await recipe.save();
  res.status(201).json(recipe);
});

const show = wrap(async (req, res) => {
  const recipe = await Recipe.findOne({ _id: req.params.id, author: req.user.id });
  if (!recipe) return res.sendStatus(404);
  res.json(recipe);
});

const update = wrap(async (req, res) => {
  const recipe = await Recipe.findById(req.params.id);
  if (!recipe) return res.sendStatus(404);
  if (recipe.author.toString() !== req.user.id) return res.sendStatus(403);
  recipe.title = req.body.title;
  recipe.steps = req.body.steps;
  await recipe.save();
  res.json(recipe);
});

const remove = wrap(async (req, res) => {
  const recipe = await Recipe.findById(req.params.id);
  if (!recipe) return res.sendStatus(404);
  if (!recipe.author.equals(req.user.id) && req.user.role !== "admin") return res.sendStatus(403);
  await recipe.deleteOne();
  res.sendStatus(204);
});

const feature = wrap(async (req, res) => {
  await Recipe.findByIdAndUpdate(req.params.id, { featured: true });
  res.sendStatus(204);
});

module.exports = { list, create, show, update, remove, feature };
