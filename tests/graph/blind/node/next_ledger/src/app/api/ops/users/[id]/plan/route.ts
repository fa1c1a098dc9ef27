import { eq } from "drizzle-orm";
import { z } from "zod";
import { db } from "@/db";
import { users } from "@/db/schema";

export async function PUT(request: Request, { params }: { params: Promise<{ id: string }> }) {
  const { id } = await params;
  const { plan } = z.object({ plan: z.enum(["free", "pro"]) }).parse(await request.json());
  await db.update(users).set({ plan }).where(eq(users.id, id));
  return Response.json({ id, plan });
}
