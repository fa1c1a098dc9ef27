import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { loyalty } from "../../helpers"

export async function POST(req: MedusaRequest<{ customer_id: string; total: number }>, res: MedusaResponse) {
  await loyalty(req).addPoints(req.body.customer_id, Math.floor(req.body.total))
  res.sendStatus(202)
}
