const jwt = require('jsonwebtoken');
const users = require('../repositories/users');
const { HttpError } = require('../lib/errors');

async function authenticate(req, res, next) {
  const [scheme, token] = (req.get('authorization') || '').split(' ');
  if (scheme !== 'Bearer' || !token) throw new HttpError(401, 'Sign in first');
  let claims;
  try {
    claims = jwt.verify(token, process.env.JWT_SECRET, { algorithms: ['HS256'] });
  } catch (err) {
    throw new HttpError(401, 'Invalid token');
  }
  req.user = await users.findById(claims.sub);
  if (!req.user) throw new HttpError(401, 'Unknown user');
  next();
}

module.exports = { authenticate };
