import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { MedusaError } from "@medusajs/framework/utils"
import { cancelVoucherWorkflow } from "../../../../../workflows/cancel-voucher"
import { loyalty } from "../../../../helpers"

export const GET = async (req: AuthenticatedMedusaRequest, res: MedusaResponse) => {
  const voucher = await loyalty(req).retrieveVoucher(req.params.id)
  if (voucher.customer_id !== req.auth_context.actor_id) {
    throw new MedusaError(MedusaError.Types.NOT_FOUND, "No such voucher")
  }
  res.json({ voucher })
}

export const DELETE = async (req: AuthenticatedMedusaRequest, res: MedusaResponse) => {
  const { result } = await cancelVoucherWorkflow(req.scope).run({
    input: { customer_id: req.auth_context.actor_id, voucher_id: req.params.id },
  })
  res.json(result)
}
