import { randomBytes } from "crypto"
import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { loyalty, presentWallet } from "../../../helpers"

export async function GET(req: AuthenticatedMedusaRequest, res: MedusaResponse) {
  res.json({ wallet: presentWallet(await loyalty(req).walletOf(req.auth_context.actor_id)) })
}

export async function POST(req: AuthenticatedMedusaRequest, res: MedusaResponse) {
  const wallet = await loyalty(req).createWallets({
    customer_id: req.auth_context.actor_id,
    card_secret: randomBytes(20).toString("hex"),
  })
  res.status(201).json({ wallet: presentWallet(wallet) })
}

export async function PATCH(req: AuthenticatedMedusaRequest<{ nickname: string }>, res: MedusaResponse) {
  const { id } = await loyalty(req).walletOf(req.auth_context.actor_id)
  const updated = await loyalty(req).updateWallets({ id, nickname: req.validatedBody.nickname })
  res.json({ wallet: presentWallet(updated) })
}
