import { MedusaError, MedusaService } from "@medusajs/framework/utils"
import { Reward } from "./models/reward"
import { Voucher } from "./models/voucher"
import { Wallet } from "./models/wallet"

export default class LoyaltyService extends MedusaService({ Wallet, Reward, Voucher }) {
  async walletOf(customerId: string) {
    const [wallet] = await this.listWallets({ customer_id: customerId })
    if (!wallet) throw new MedusaError(MedusaError.Types.NOT_FOUND, "Join the programme first")
    return wallet
  }

  async addPoints(customerId: string, delta: number) {
    const wallet = await this.walletOf(customerId)
    const updated = await this.updateWallets({ id: wallet.id, points: wallet.points + delta })
    return updated.points
  }
}
