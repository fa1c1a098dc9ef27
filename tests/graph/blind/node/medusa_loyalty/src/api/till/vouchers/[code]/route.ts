import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { MedusaError } from "@medusajs/framework/utils"
import { loyalty } from "../../../helpers"

export async function POST(req: AuthenticatedMedusaRequest, res: MedusaResponse) {
  const [voucher] = await loyalty(req).listVouchers({ code: req.params.code })
  if (!voucher) throw new MedusaError(MedusaError.Types.NOT_FOUND, "Unknown code")
  await loyalty(req).softDeleteVouchers(voucher.id)
  res.json({ reward_id: voucher.reward_id })
}
