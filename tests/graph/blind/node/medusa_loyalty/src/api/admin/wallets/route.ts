import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { ContainerRegistrationKeys } from "@medusajs/framework/utils"

export async function GET(req: AuthenticatedMedusaRequest, res: MedusaResponse) {
  const { data: wallets } = await req.scope.resolve(ContainerRegistrationKeys.QUERY).graph({
    entity: "wallet",
    fields: ["id", "customer_id", "points"],
    pagination: { skip: Number(req.query.offset ?? 0), take: 50 },
  })
  res.json({ wallets })
}
