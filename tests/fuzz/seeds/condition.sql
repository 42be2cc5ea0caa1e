e <> 'x' AND NOT (m * -1.50 / i <= 1e3 OR "l" % 2 NOT IN (1, null)) -- a note
OR j BETWEEN '2020-04-08' AND '2021-01-01T00:00:00+01:00' AND y != '\x00ff' AND h > '21:08'
OR t IS NOT DISTINCT FROM header('trace') AND s NOT ILIKE 'ü\%_%' AND $topic !~ '^(a|b)+\d$'
