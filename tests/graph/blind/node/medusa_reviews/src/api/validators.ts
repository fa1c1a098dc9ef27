import { z } from "zod";

export const Credentials = z.object({ email: z.string().email(), password: z.string().min(10) });
export const NewReview = z.object({ product_id: z.string(), rating: z.number().int().min(1).max(5), body: z.string() });
export const Verdict = z.object({ status: z.enum(["approved", "rejected"]) });
