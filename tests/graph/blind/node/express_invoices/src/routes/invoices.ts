import { and, eq } from "drizzle-orm";
import { Router } from "express";
import { z } from "zod";
import { db } from "../db/client.js";
import { invoices } from "../db/schema.js";
import { needsRole } from "../security.js";

const Draft = z.object({ customer: z.string().min(1), cents: z.number().int().positive() });
export const invoiceRouter = Router();

invoiceRouter.get("/", async (req, res) => {
  res.json(await db.select().from(invoices).where(eq(invoices.ownerId, req.user!.id)));
});

invoiceRouter.post("/", async (req, res) => {
  const draft = Draft.parse(req.body);
  const [made] = await db.insert(invoices).values({ ...draft, ownerId: req.user!.id }).returning();
  res.status(201).json(made);
});

invoiceRouter.get("/:id", async (req, res) => {
  const [invoice] = await db.select().from(invoices).where(eq(invoices.id, Number(req.params.id)));
  if (!invoice || invoice.ownerId !== req.user!.id) {
    res.sendStatus(404);
    return;
  }
  res.json(invoice);
});

invoiceRouter.put("/:id", async (req, res) => {
  await db
    .update(invoices)
    .set(Draft.parse(req.body))
    .where(and(eq(invoices.id, Number(req.params.id)), eq(invoices.ownerId, req.user!.id)));
  res.sendStatus(204);
});

invoiceRouter.delete("/:id", needsRole("admin"), async (req, res) => {
  await db.delete(invoices).where(eq(invoices.id, Number(req.params.id)));
  res.sendStatus(204);
});
