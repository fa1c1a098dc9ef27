import { createWorkflow, WorkflowResponse } from "@medusajs/framework/workflows-sdk"
import { useQueryGraphStep } from "@medusajs/medusa/core-flows"
import { ensureHolderStep, movePointsStep, voidVoucherStep } from "./steps"

type Input = { customer_id: string; voucher_id: string }

export const cancelVoucherWorkflow = createWorkflow("cancel-voucher", (input: Input) => {
  const { data: vouchers } = useQueryGraphStep({
    entity: "voucher",
    fields: ["id", "customer_id", "cost"],
    filters: { id: input.voucher_id },
    options: { throwIfKeyNotFound: true },
  })
  ensureHolderStep({ holder_id: vouchers[0].customer_id, customer_id: input.customer_id })
  const points = movePointsStep({ customer_id: input.customer_id, delta: vouchers[0].cost })
  voidVoucherStep(input.voucher_id)
  return new WorkflowResponse({ points })
})
