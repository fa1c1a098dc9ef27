const db = require('../db');

const PAGE_SIZE = 25;

class TicketRepository {
  findById(id) {
    return db('tickets').where({ id }).first();
  }

  forRequester(requesterId, { q, page }) {
    const query = db('tickets').where('requester_id', requesterId);
    if (q) query.whereILike('subject', `%${q}%`);
    return query.orderBy('id', 'desc').limit(PAGE_SIZE).offset(page * PAGE_SIZE);
  }

  countByStatus(requesterId) {
    return db('tickets').where({ requester_id: requesterId }).select('status').count().groupBy('status');
  }

  queue() {
    return db('tickets').where({ status: 'open' }).orderBy('created_at');
  }

  async insert(row) {
    const [ticket] = await db('tickets').insert(row).returning('*');
    return ticket;
  }

  async update(id, patch) {
    const [ticket] = await db('tickets')
      .where({ id })
      .update({ ...patch, updated_at: db.fn.now() })
      .returning('*');
    return ticket;
  }

  remove(id) {
    return db('tickets').where({ id }).del();
  }
}

module.exports = new TicketRepository();
