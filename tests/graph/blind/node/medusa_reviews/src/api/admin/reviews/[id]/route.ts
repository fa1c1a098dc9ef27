import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http";
import { REVIEW_MODULE } from "../../../../modules/review";

export async function POST(req: MedusaRequest<{ status: string }>, res: MedusaResponse) {
  const review = await req.scope.resolve(REVIEW_MODULE).updateReviews({ id: req.params.id, status: req.validatedBody.status });
  res.json({ review });
}

export async function DELETE(req: MedusaRequest, res: MedusaResponse) {
  await req.scope.resolve(REVIEW_MODULE).deleteReviews(req.params.id);
  res.json({ deleted: true });
}
