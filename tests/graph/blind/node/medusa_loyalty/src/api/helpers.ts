import type { MedusaRequest } from "@medusajs/framework/http"
import { LOYALTY_MODULE } from "../modules/loyalty"
import LoyaltyService from "../modules/loyalty/service"

export const loyalty = (req: MedusaRequest) => req.scope.resolve<LoyaltyService>(LOYALTY_MODULE)

export function presentWallet(wallet: { id: string; nickname: string | null; points: number }) {
  return { id: wallet.id, nickname: wallet.nickname, points: wallet.points }
}
