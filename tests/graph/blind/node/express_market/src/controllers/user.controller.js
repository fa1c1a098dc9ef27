const bcrypt = require('bcryptjs');
const jwt = require('jsonwebtoken');
const createError = require('http-errors');
const { pick } = require('lodash');
const { User } = require('../models');
const { catchAsync } = require('../utils');

const sign = (user) => jwt.sign({ sub: user.id, ver: user.tokenVersion ?? 0 }, process.env.JWT_SECRET, { expiresIn: '1h' });

exports.register = catchAsync(async (req, res) => {
  const { name, email, password } = req.body;
  const user = await User.create({ name, email, password: await bcrypt.hash(password, 12) });
  res.status(201).json({ token: sign(user) });
});
exports.login = catchAsync(async (req, res) => {
  const user = await User.findOne({ email: String(req.body.email || '') }).select('+password');
  const valid = user && (await bcrypt.compare(req.body.password || '', user.password));
  if (!valid) throw createError(401, 'Bad credentials');
  res.json({ token: sign(user), user: pick(user, ['id', 'name', 'role']) });
});
exports.me = (req, res) => res.json(req.user);
exports.updateMe = catchAsync(async (req, res) => {
  const updates = {};
  ['name', 'email'].forEach((field) => {
    if (req.body[field] !== undefined) updates[field] = req.body[field];
  });
  res.json(await User.findByIdAndUpdate(req.user.id, updates, { new: true }));
});
exports.list = catchAsync(async (req, res) => res.json(await User.find().limit(100)));
exports.ban = catchAsync(async (req, res) => {
  await User.updateOne({ _id: req.params.id }, { banned: true });
  res.sendStatus(204);
});
