import { createHmac, timingSafeEqual } from "crypto"
import type { AuthenticatedMedusaRequest, MedusaNextFunction, MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { Modules } from "@medusajs/framework/utils"

const TEAMS = {
  adjust_points: ["finance"],
  edit_rewards: ["finance", "marketing"],
}

export function staffMay(action: keyof typeof TEAMS) {
  return async (req: AuthenticatedMedusaRequest, res: MedusaResponse, next: MedusaNextFunction) => {
    const user = await req.scope.resolve(Modules.USER).retrieveUser(req.auth_context.actor_id)
    if (!TEAMS[action].includes(user.metadata?.team as string)) {
      res.status(403).json({ message: "Your team may not do this" })
      return
    }
    next()
  }
}

export function verifyTillSignature(req: MedusaRequest, res: MedusaResponse, next: MedusaNextFunction) {
  const expected = createHmac("sha256", process.env.TILL_SECRET!).update(req.rawBody).digest()
  const given = Buffer.from(req.get("x-till-signature") ?? "", "hex")
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
    return res.status(401).json({ message: "Bad signature" })
  }
  next()
}
