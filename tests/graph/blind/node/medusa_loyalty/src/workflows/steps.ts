import { randomUUID } from "crypto"
import { MedusaError } from "@medusajs/framework/utils"
import { createStep, StepResponse } from "@medusajs/framework/workflows-sdk"
import { LOYALTY_MODULE } from "../modules/loyalty"
import LoyaltyService from "../modules/loyalty/service"

export const movePointsStep = createStep(
  "move-points",
  async (input: { customer_id: string; delta: number }, { container }) => {
    const points = await container.resolve<LoyaltyService>(LOYALTY_MODULE).addPoints(input.customer_id, input.delta)
    return new StepResponse(points, input)
  },
  async (input, { container }) => {
    if (input) await container.resolve<LoyaltyService>(LOYALTY_MODULE).addPoints(input.customer_id, -input.delta)
  }
)

export const issueVoucherStep = createStep(
  "issue-voucher",
  async (input: { customer_id: string; reward_id: string; cost: number }, { container }) => {
    const loyalty = container.resolve<LoyaltyService>(LOYALTY_MODULE)
    return new StepResponse(await loyalty.createVouchers({ ...input, code: randomUUID() }))
  }
)

export const ensureHolderStep = createStep(
  "ensure-holder",
  async ({ holder_id, customer_id }: { holder_id: string; customer_id: string }) => {
    if (holder_id !== customer_id) {
      throw new MedusaError(MedusaError.Types.NOT_ALLOWED, "This voucher belongs to someone else")
    }
  }
)

export const voidVoucherStep = createStep("void-voucher", async (id: string, { container }) => {
  await container.resolve<LoyaltyService>(LOYALTY_MODULE).softDeleteVouchers(id)
})
