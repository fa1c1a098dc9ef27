import { model } from "@medusajs/framework/utils"

export const Reward = model.define("reward", {
  id: model.id().primaryKey(),
  title: model.text(),
  cost: model.number(),
})
