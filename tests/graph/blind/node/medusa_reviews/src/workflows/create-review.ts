import { createStep, createWorkflow, StepResponse, WorkflowResponse } from "@medusajs/framework/workflows-sdk";
import { REVIEW_MODULE } from "../modules/review";

type Input = { product_id: string; customer_id: string; rating: number; body: string };

const checkProduct = createStep("check-product", async (input: Input, { container }) => {
  await container.resolve("product").retrieveProduct(input.product_id);
});

const saveReview = createStep(
  "save-review",
  async (input: Input, { container }) => {
    const review = await container.resolve(REVIEW_MODULE).createReviews(input);
    return new StepResponse(review, review.id);
  },
  async (id, { container }) => {
    if (id) await container.resolve(REVIEW_MODULE).deleteReviews(id);
  },
);

export const createReviewWorkflow = createWorkflow("create-review", (input: Input) => {
  checkProduct(input);
  return new WorkflowResponse(saveReview(input));
});
