const crypto = require('node:crypto');
const express = require('express');
const users = require('../repositories/users');
const tickets = require('../repositories/tickets');

const router = express.Router();

function signedByMailer(req) {
  const expected = crypto.createHmac('sha256', process.env.MAIL_HOOK_SECRET).update(req.body).digest();
  const given = Buffer.from(req.get('x-mail-signature') || '', 'hex');
  return given.length === expected.length && crypto.timingSafeEqual(given, expected);
}

router.post('/mail', express.raw({ type: '*/*' }), async (req, res) => {
  if (!signedByMailer(req)) return res.sendStatus(401);
  const mail = JSON.parse(req.body.toString('utf8'));
  const sender = await users.findForLogin(mail.from);
  if (sender) await tickets.insert({ requester_id: sender.id, subject: mail.subject, body: mail.text });
  res.sendStatus(202);
});

module.exports = router;
