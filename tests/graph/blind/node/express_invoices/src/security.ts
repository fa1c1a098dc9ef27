import { eq } from "drizzle-orm";
import type { RequestHandler } from "express";
import passport from "passport";
import { ExtractJwt, Strategy } from "passport-jwt";
import { db } from "./db/client.js";
import { users } from "./db/schema.js";

declare global {
  namespace Express {
    interface User { id: number; email: string; role: string }
  }
}

const options = {
  jwtFromRequest: ExtractJwt.fromAuthHeaderAsBearerToken(),
  secretOrKey: process.env.JWT_SECRET!,
  ignoreExpiration: false,
};

passport.use(new Strategy(options, async (claims, done) => {
  const [user] = await db.select().from(users).where(eq(users.id, Number(claims.sub)));
  done(null, user ?? false);
}));

export const authenticated = passport.authenticate("jwt", { session: false });

export function needsRole(role: string): RequestHandler {
  return (req, _res, next) => {
    if (req.user?.role !== role) return next(Object.assign(new Error("Forbidden"), { status: 403 }));
    next();
  };
}
