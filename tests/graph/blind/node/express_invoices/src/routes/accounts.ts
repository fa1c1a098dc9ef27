import argon2 from "argon2";
import { eq } from "drizzle-orm";
import { Router } from "express";
import jwt from "jsonwebtoken";
import { z } from "zod";
import { db } from "../db/client.js";
import { users } from "../db/schema.js";
import { authenticated } from "../security.js";

const Credentials = z.object({ email: z.string().email(), password: z.string().min(10) });
const router = Router();

router.post("/signup", async (req, res) => {
  const { email, password } = Credentials.parse(req.body);
  await db.insert(users).values({ email, passwordHash: await argon2.hash(password) });
  res.sendStatus(201);
});

router.post("/login", async (req, res) => {
  const { email, password } = Credentials.parse(req.body);
  const [user] = await db.select().from(users).where(eq(users.email, email));
  if (!user || !(await argon2.verify(user.passwordHash, password))) {
    res.sendStatus(401);
    return;
  }
  res.json({ token: jwt.sign({ sub: String(user.id) }, process.env.JWT_SECRET!, { expiresIn: "1h" }) });
});

router.get("/me", authenticated, async (req, res) => {
  const [me] = await db.select({ id: users.id, email: users.email }).from(users).where(eq(users.id, req.user!.id));
  res.json(me);
});

export default router;
