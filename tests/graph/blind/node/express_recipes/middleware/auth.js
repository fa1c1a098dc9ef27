const jwt = require("jsonwebtoken");

function signedIn(req, res, next) {
  const token = (req.headers.authorization || "").replace("Bearer ", "");
  try {
    req.user = jwt.verify(token, process.env.JWT_SECRET);
  } catch (err) {
    return res.status(401).json({ error: "Sign in first" });
  }
  next();
}

const allow = (...roles) => (req, res, next) => {
  if (!roles.includes(req.user.role)) {
    return res.status(403).json({ error: "Not allowed" });
  }
  next();
};

module.exports = { signedIn, allow };
