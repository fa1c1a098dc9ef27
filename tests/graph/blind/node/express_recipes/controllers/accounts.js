const bcrypt = require("bcryptjs");
const jwt = require("jsonwebtoken");
const wrap = require("../lib/wrap");
const User = require("../models/user");

exports.signup = wrap(async (req, res) => {
  const { email, name, password } = req.body;
  const passwordHash = await bcrypt.hash(password, 12);
  const user = await User.create({ email, name, passwordHash });
  res.status(201).json({ id: user.id, name: user.name });
});

exports.login = wrap(async (req, res) => {
  const user = await User.findOne({ email: String(req.body.email) });
  if (!user || !(await bcrypt.compare(req.body.password, user.passwordHash))) {
    return res.status(401).json({ error: "Wrong email or password" });
  }
  const token = jwt.sign({ id: user.id, role: user.role }, process.env.JWT_SECRET, { expiresIn: "2h" });
  res.json({ token });
});

exports.setRole = wrap(async (req, res) => {
  await User.updateOne({ _id: req.params.id }, { role: req.body.role }, { runValidators: true });
  res.sendStatus(204);
});
