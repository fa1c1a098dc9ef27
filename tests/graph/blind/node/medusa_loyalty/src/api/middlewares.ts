import { authenticate, defineMiddlewares, validateAndTransformBody } from "@medusajs/framework/http"
import { staffMay, verifyTillSignature } from "./guards"
import { AdjustBody, RedeemBody, RewardBody, WalletBody } from "./validators"

export default defineMiddlewares({
  routes: [
    { matcher: "/store/loyalty/*", middlewares: [authenticate("customer", ["session", "bearer"])] },
    { matcher: "/store/loyalty/wallet", methods: ["PATCH"], middlewares: [validateAndTransformBody(WalletBody)] },
    { matcher: "/store/loyalty/vouchers", methods: ["POST"], middlewares: [validateAndTransformBody(RedeemBody)] },
    {
      matcher: "/admin/rewards",
      methods: ["POST"],
      middlewares: [staffMay("edit_rewards"), validateAndTransformBody(RewardBody)],
    },
    { matcher: "/admin/rewards/:id", methods: ["DELETE"], middlewares: [staffMay("edit_rewards")] },
    {
      matcher: "/admin/wallets/:id/adjust",
      methods: ["POST"],
      middlewares: [staffMay("adjust_points"), validateAndTransformBody(AdjustBody)],
    },
    { matcher: "/till/*", middlewares: [authenticate("user", ["bearer", "api-key"])] },
    {
      matcher: "/webhooks/till",
      methods: ["POST"],
      bodyParser: { preserveRawBody: true },
      middlewares: [verifyTillSignature],
    },
  ],
})
