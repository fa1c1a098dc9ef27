const db = require('../db');

exports.forTicket = (ticketId) => db('comments').where({ ticket_id: ticketId }).orderBy('id');

exports.insert = async (row) => (await db('comments').insert(row).returning('*'))[0];

exports.removeOwn = (id, ticketId, authorId) =>
  db('comments').where({ id, ticket_id: ticketId, author_id: authorId }).del();
