import { z } from "zod";

export const credentials = z.object({ email: z.string().email(), password: z.string().min(10) });
export const bookInput = z.object({ name: z.string().min(1).max(80) });
export const entryInput = z.object({ memo: z.string().max(200), cents: z.number().int() });
export const reportInput = z.object({ title: z.string().min(1), notes: z.string() });
export const inviteInput = z.object({ userId: z.string().uuid(), role: z.enum(["viewer", "bookkeeper"]) });
