import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { loyalty } from "../../../../helpers"

export async function POST(req: AuthenticatedMedusaRequest<{ delta: number }>, res: MedusaResponse) {
  const wallet = await loyalty(req).retrieveWallet(req.params.id)
  res.json({ points: await loyalty(req).addPoints(wallet.customer_id, req.validatedBody.delta) })
}
