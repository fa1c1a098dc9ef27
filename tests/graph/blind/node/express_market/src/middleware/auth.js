const passport = require('passport');
const createError = require('http-errors');

const RANK = { buyer: 1, seller: 2, admin: 3 };

exports.auth = (req, res, next) =>
  passport.authenticate('jwt', { session: false }, (err, user) => {
    if (err || !user) return next(createError(401, 'Please authenticate'));
    req.user = user;
    next();
  })(req, res, next);

exports.atLeast = (role) => (req, res, next) => {
  if ((RANK[req.user.role] ?? 0) < RANK[role]) {
    return res.status(403).json({ message: 'Forbidden' });
  }
  next();
};
