import express from "express";
import passport from "passport";
import { authenticated } from "./security.js";
import { accounts, invoiceRouter, hooks } from "./routes/index.js";

const app = express();
app.use("/hooks", hooks);
app.use(express.json());
app.use(passport.initialize());
app.use("/v1/accounts", accounts);
app.use("/v1/invoices", authenticated, invoiceRouter);
app.listen(8080);
