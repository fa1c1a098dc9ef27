import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http";
import { MedusaError } from "@medusajs/framework/utils";
import { REVIEW_MODULE } from "../../../../modules/review";

export async function DELETE(req: AuthenticatedMedusaRequest, res: MedusaResponse) {
  const service = req.scope.resolve(REVIEW_MODULE);
  const review = await service.retrieveReview(req.params.id);
  if (review.customer_id !== req.auth_context.actor_id) {
    throw new MedusaError(MedusaError.Types.NOT_ALLOWED, "Not your review");
  }
  await service.deleteReviews(review.id);
  res.json({ deleted: true });
}
