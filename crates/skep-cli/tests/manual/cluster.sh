cat > nightly.hql <<'END'
CREATE TABLE visits AS SELECT explode(array('home', 'docs', 'home')) AS page;
CREATE TABLE totals AS SELECT page, count(*) AS n FROM visits GROUP BY page;
SELECT assert_true(max(n) = 2) FROM totals;
END
