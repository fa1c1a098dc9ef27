const { can } = require('../lib/permissions');
const { HttpError } = require('../lib/errors');

module.exports = (permission) => (req, res, next) => {
  if (!can(req.user, permission)) {
    return next(new HttpError(403, `Missing permission ${permission}`));
  }
  next();
};
