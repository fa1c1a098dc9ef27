import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { loyalty } from "../../helpers"

export async function POST(req: AuthenticatedMedusaRequest<{ title: string; cost: number }>, res: MedusaResponse) {
  res.status(201).json({ reward: await loyalty(req).createRewards(req.validatedBody) })
}
