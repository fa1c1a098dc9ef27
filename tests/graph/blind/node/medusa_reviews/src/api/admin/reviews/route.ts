import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http";
import { REVIEW_MODULE } from "../../../modules/review";

export async function GET(req: MedusaRequest, res: MedusaResponse) {
  res.json({ reviews: await req.scope.resolve(REVIEW_MODULE).listReviews({}, { take: 100 }) });
}
