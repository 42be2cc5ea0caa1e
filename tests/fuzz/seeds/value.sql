CASE a[1].r.a[2] IS NULL WHEN true THEN sha256($vars.salt || lower(trim(LEADING 'it''s' FROM s)))
ELSE concat_ws('/', CAST(round(p['k'], 2) AS decimal(10, 2)), date_trunc('day', $timestamp), /* c */
    regexp_replace(substr(s, 2), '(.)', '\1', 'g'), coalesce(nullif(i, 0), w), $key.a[1]) END
