const { Strategy, ExtractJwt } = require('passport-jwt');
const { User } = require('../models');

const options = { secretOrKey: process.env.JWT_SECRET, jwtFromRequest: ExtractJwt.fromAuthHeaderAsBearerToken() };

module.exports = new Strategy(options, async (payload, done) => {
  try {
    const user = await User.findById(payload.sub);
    if (!user || user.banned) return done(null, false);
    if ((payload.ver ?? 0) !== (user.tokenVersion ?? 0)) return done(null, false);
    return done(null, user);
  } catch (err) {
    return done(err, false);
  }
});
