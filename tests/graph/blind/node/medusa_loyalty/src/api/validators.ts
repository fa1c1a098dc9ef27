import { z } from "zod"

export const WalletBody = z.object({ nickname: z.string().max(40) })
export const RedeemBody = z.object({ reward_id: z.string() })
export const RewardBody = z.object({ title: z.string().min(1), cost: z.number().int().positive() })
export const AdjustBody = z.object({ delta: z.number().int() })
