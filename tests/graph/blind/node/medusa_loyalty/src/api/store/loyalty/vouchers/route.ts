import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { ContainerRegistrationKeys } from "@medusajs/framework/utils"
import { redeemRewardWorkflow } from "../../../../workflows/redeem-reward"

export const GET = async (req: AuthenticatedMedusaRequest, res: MedusaResponse) => {
  const query = req.scope.resolve(ContainerRegistrationKeys.QUERY)
  const { data: vouchers } = await query.graph({
    entity: "voucher",
    fields: ["id", "code", "reward_id", "created_at"],
    filters: { customer_id: req.auth_context.actor_id },
  })
  res.json({ vouchers })
}

export const POST = async (req: AuthenticatedMedusaRequest<{ reward_id: string }>, res: MedusaResponse) => {
  const { result } = await redeemRewardWorkflow(req.scope).run({
    input: { customer_id: req.auth_context.actor_id, reward_id: req.validatedBody.reward_id },
  })
  res.status(201).json({ voucher: result })
}
