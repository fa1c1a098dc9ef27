import { createWorkflow, transform, WorkflowResponse } from "@medusajs/framework/workflows-sdk"
import { useQueryGraphStep } from "@medusajs/medusa/core-flows"
import { issueVoucherStep, movePointsStep } from "./steps"

type Input = { customer_id: string; reward_id: string }

export const redeemRewardWorkflow = createWorkflow("redeem-reward", (input: Input) => {
  const { data: rewards } = useQueryGraphStep({
    entity: "reward",
    fields: ["id", "cost"],
    filters: { id: input.reward_id },
    options: { throwIfKeyNotFound: true },
  })
  const delta = transform({ rewards }, (data) => -data.rewards[0].cost)
  movePointsStep({ customer_id: input.customer_id, delta })
  const voucher = issueVoucherStep({ customer_id: input.customer_id, reward_id: input.reward_id, cost: rewards[0].cost })
  return new WorkflowResponse(voucher)
})
