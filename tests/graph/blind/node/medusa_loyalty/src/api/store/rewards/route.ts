import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { loyalty } from "../../helpers"

export async function GET(req: MedusaRequest, res: MedusaResponse) {
  res.json({ rewards: await loyalty(req).listRewards({}, { order: { cost: "DESC" } }) })
}
