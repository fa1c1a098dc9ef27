const express = require("express");
const mongoose = require("mongoose");

const app = express();
app.use(express.json());
app.use("/api", require("./routes"));
app.use((err, req, res, next) => {
  res.status(err.status || 500).json({ error: err.status ? err.message : "Server error" });
});

mongoose.connect(process.env.MONGO_URL).then(() => app.listen(3000));
