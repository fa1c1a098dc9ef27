import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http";
import { REVIEW_MODULE } from "../../../modules/review";
import { createReviewWorkflow } from "../../../workflows/create-review";

export const GET = async (req: AuthenticatedMedusaRequest, res: MedusaResponse) => {
  const reviews = await req.scope.resolve(REVIEW_MODULE).listReviews({ customer_id: req.auth_context.actor_id });
  res.json({ reviews });
};

export const POST = async (req: AuthenticatedMedusaRequest<any>, res: MedusaResponse) => {
  const { result } = await createReviewWorkflow(req.scope).run({
    input: { ...req.validatedBody, customer_id: req.auth_context.actor_id },
  });
  res.status(201).json({ review: result });
};
