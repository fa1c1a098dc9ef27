import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { loyalty } from "../../../helpers"

export async function DELETE(req: AuthenticatedMedusaRequest, res: MedusaResponse) {
  await loyalty(req).softDeleteRewards(req.params.id)
  res.json({ id: req.params.id, deleted: true })
}
