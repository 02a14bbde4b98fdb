CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, amount INTEGER, note TEXT);
CREATE INDEX orders_by_customer ON orders(customer);

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
INSERT INTO customers SELECT i, 'customer ' || (i * 7919 % 1000), i % 17 FROM n;

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 8000)
INSERT INTO orders SELECT i, i * 2654435761 % 1000 + 1, i * 40503 % 100000, 'order ' || i FROM n;

SELECT region, count(*), sum(amount), max(note)
FROM orders JOIN customers ON customers.id = customer GROUP BY region ORDER BY region;

UPDATE orders SET amount = amount * 3 + customer, note = note || '!' WHERE amount % 3 = 0;

SELECT name, sum(amount) AS total, min(note)
FROM customers JOIN orders ON customers.id = customer GROUP BY name ORDER BY total, name;
