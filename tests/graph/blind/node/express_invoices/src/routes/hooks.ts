import { eq } from "drizzle-orm";
import express from "express";
import Stripe from "stripe";
import { db } from "../db/client.js";
import { invoices } from "../db/schema.js";

const stripe = new Stripe(process.env.STRIPE_KEY!);
export const hooks = express.Router();

hooks.post("/stripe", express.raw({ type: "application/json" }), async (req, res) => {
  let event: Stripe.Event;
  try {
    event = stripe.webhooks.constructEvent(req.body, req.get("stripe-signature")!, process.env.STRIPE_HOOK_SECRET!);
  } catch {
    res.sendStatus(400);
    return;
  }
  if (event.type === "payment_intent.succeeded") {
    await db.update(invoices).set({ paid: true }).where(eq(invoices.id, Number(event.data.object.metadata.invoice)));
  }
  res.json({ received: true });
});
