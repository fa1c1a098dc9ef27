const router = require('express').Router();
const bcrypt = require('bcryptjs');
const jwt = require('jsonwebtoken');
const { z } = require('zod');
const users = require('../repositories/users');
const { HttpError } = require('../lib/errors');

const Credentials = z.object({ email: z.string().email(), password: z.string().min(10) });
const Signup = Credentials.extend({ name: z.string().min(1) });

const issue = (id) => jwt.sign({}, process.env.JWT_SECRET, { subject: String(id), expiresIn: '8h' });

router.post('/signup', async (req, res) => {
  const { email, name, password } = Signup.parse(req.body);
  const user = await users.create({ email, name, password_hash: await bcrypt.hash(password, 12) });
  res.status(201).json({ user, token: issue(user.id) });
});

router.post('/login', async (req, res) => {
  const { email, password } = Credentials.parse(req.body);
  const account = await users.findForLogin(email);
  const valid = account && (await bcrypt.compare(password, account.password_hash));
  if (!valid) throw new HttpError(401, 'Wrong email or password');
  res.json({ token: issue(account.id) });
});

module.exports = router;
