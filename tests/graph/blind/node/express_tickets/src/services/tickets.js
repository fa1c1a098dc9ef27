const { LRUCache } = require('lru-cache');
const tickets = require('../repositories/tickets');
const comments = require('../repositories/comments');
const { can } = require('../lib/permissions');
const { HttpError } = require('../lib/errors');

const summaries = new LRUCache({ max: 1000, ttl: 30_000 });

async function load(id) {
  const ticket = await tickets.findById(id);
  if (!ticket) throw new HttpError(404, 'No such ticket');
  return ticket;
}

async function getVisible(user, id) {
  const ticket = await load(id);
  if (ticket.requester_id !== user.id && !can(user, 'ticket:read_any')) {
    throw new HttpError(403, 'Not your ticket');
  }
  return ticket;
}

async function summary(user) {
  const key = `summary:${user.id}`;
  if (!summaries.has(key)) summaries.set(key, await tickets.countByStatus(user.id));
  return summaries.get(key);
}

async function edit(user, id, patch) {
  const ticket = await load(id);
  if (ticket.requester_id !== user.id) throw new HttpError(403, 'Only the requester may edit');
  return tickets.update(ticket.id, patch);
}

async function thread(user, id) {
  await getVisible(user, id);
  return comments.forTicket(id);
}

async function reply(user, id, body) {
  const ticket = await getVisible(user, id);
  return comments.insert({ ticket_id: ticket.id, author_id: user.id, body });
}

module.exports = { getVisible, summary, edit, thread, reply };
