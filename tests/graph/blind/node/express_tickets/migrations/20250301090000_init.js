exports.up = async (knex) => {
  await knex.schema.createTable('users', (t) => {
    t.increments('id');
    t.string('email').notNullable().unique();
    t.string('name').notNullable();
    t.string('password_hash').notNullable();
    t.enu('role', ['customer', 'agent', 'admin']).notNullable().defaultTo('customer');
  });
  await knex.schema.createTable('tickets', (t) => {
    t.increments('id');
    t.integer('requester_id').notNullable().references('users.id');
    t.integer('assignee_id').references('users.id');
    t.string('subject').notNullable();
    t.text('body').notNullable();
    t.string('status').notNullable().defaultTo('open');
    t.timestamps(true, true);
  });
  await knex.schema.createTable('comments', (t) => {
    t.increments('id');
    t.integer('ticket_id').notNullable().references('tickets.id').onDelete('CASCADE');
    t.integer('author_id').notNullable().references('users.id');
    t.text('body').notNullable();
    t.timestamps(true, true);
  });
};

exports.down = (knex) => knex.schema.dropTable('comments').dropTable('tickets').dropTable('users');
